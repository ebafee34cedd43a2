configure_file(lit/lit.site.cfg.py.in lit/lit.site.cfg.py @ONLY)
add_subdirectory(cuda)
add_subdirectory(tensorrt)
add_subdirectory(unit)

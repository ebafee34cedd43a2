add_library(plait_test_provider MODULE Table.cpp)
target_include_directories(plait_test_provider PRIVATE ${PROJECT_SOURCE_DIR}/runtime)

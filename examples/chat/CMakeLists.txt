cmake_minimum_required(VERSION 3.25)
project(Chat LANGUAGES CXX)

if(NOT TARGET Plait::Runtime)
  find_package(Plait REQUIRED)
endif()
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)

add_executable(chat Tokenizer.cpp chat.cpp)
target_compile_features(chat PRIVATE cxx_std_20)
target_link_libraries(chat PRIVATE Plait::Runtime nlohmann_json::nlohmann_json PkgConfig::PCRE2)

# One plugin of each kind, built outside uelu's own tree:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=<uelu's installation or build folder>
#   cmake --build build
#   uelu-host run curve_fit.toml --plugin-dir build
cmake_minimum_required(VERSION 3.20)
project(uelu_examples LANGUAGES CXX)

find_package(uelu 1 REQUIRED)

uelu_add_plugin(cauchy cauchy.cpp)
uelu_add_plugin(curve_fit curve_fit.cpp)
uelu_add_plugin(markdown markdown.cpp)

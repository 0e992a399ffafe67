uelu_add_library(uelu_statistics
  SOURCES boundaries.cpp outcome.cpp pairs.cpp primary_metric.cpp student.cpp tuning.cpp
          verdict.cpp
  PUBLIC uelu::sdk
  PRIVATE absl::strings Boost::headers)
uelu_compile_quickly(uelu_statistics)

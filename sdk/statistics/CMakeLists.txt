uelu_add_library(uelu_statistics
  SOURCES primary_metric.cpp student.cpp
  PUBLIC uelu::sdk
  PRIVATE Boost::headers)
uelu_compile_quickly(uelu_statistics)

add_subdirectory(activations)
add_subdirectory(experiments)
add_subdirectory(reporters)

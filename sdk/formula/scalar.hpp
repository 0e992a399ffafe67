// Moved to the public headers.
#include <uelu/scalar.hpp>

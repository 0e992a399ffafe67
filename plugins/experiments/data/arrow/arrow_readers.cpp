#include "plugins/experiments/data/arrow/arrow_readers.hpp"

namespace uelu::data {

const ArrowReaders kUeluArrowReaders = {ScanParquet};

}  // namespace uelu::data

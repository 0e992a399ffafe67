#include "plugins/experiments/data/arrow/arrow_readers.hpp"

namespace uelu::data {

const ArrowReaders kUeluArrowReaders = {AddCsv, ReadParquet};

}  // namespace uelu::data

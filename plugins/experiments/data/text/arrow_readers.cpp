#include "plugins/experiments/data/text/arrow_readers.hpp"

namespace uelu::data {

const ArrowReaders kUeluArrowReaders = {AddCsv, ReadParquet};

}  // namespace uelu::data

/* The plugin ABI, in C99. The headers beside this one wrap it for C++.
 *
 * Rules that hold for every struct in abi/:
 *  - It starts with its own size in bytes and only ever grows at the end, so a list of structs is
 *    an array of pointers. A reader ignores the fields that it does not know, and takes those
 *    that lie past `size` as zero. UeluNode alone is frozen, and is passed in plain arrays.
 *  - It never ends in padding, which a later version would read as a field.
 *  - Text is UTF-8 and ends in a zero byte. A null text reads as an empty one.
 *  - Whoever fills a struct owns it. The descriptor lives as long as its library; anything else
 *    lives until the call that received it returns. No allocation or exception crosses.
 */
#ifndef UELU_ABI_H_
#define UELU_ABI_H_

#include "abi/experiment.h"
#include "abi/formula.h"
#include "abi/host.h"
#include "abi/plugin.h"
#include "abi/reporter.h"
#include "abi/setting.h"

#endif /* UELU_ABI_H_ */

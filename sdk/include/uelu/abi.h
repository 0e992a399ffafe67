/* The plugin ABI, in C99. The headers beside this one wrap it for C++.
 *
 * Rules for the structs in abi/:
 *  - A struct has its own size in bytes in `size`, so a list of structs is an array of pointers.
 *    A reader ignores the fields that it does not know, and takes those that lie past `size` as
 *    zero. A struct with no `size`, such as UeluNode and most of those in abi/ext/, never changes.
 *  - A new capability is a named extension, with its own header in abi/ext/. A plugin asks for it
 *    with UeluHost.get_extension. This file includes only some of those headers.
 *  - Strings are UTF-8 and end in a zero byte. A null string reads as an empty one.
 *  - Whoever fills a struct owns it. The UeluPlugin, with all that it points to, lives as long
 *    as its library. Anything else lives until the call that received it returns.
 *  - Neither side frees the other's memory, and no exception crosses the boundary.
 */
#ifndef UELU_ABI_H_
#define UELU_ABI_H_

#include "abi/experiment.h"
#include "abi/ext/reuse.h"
#include "abi/ext/roles.h"
#include "abi/ext/trial.h"
#include "abi/formula.h"
#include "abi/host.h"
#include "abi/plugin.h"
#include "abi/reporter.h"
#include "abi/setting.h"

#endif /* UELU_ABI_H_ */

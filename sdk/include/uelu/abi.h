/* The plugin ABI, in C99. The headers beside this one wrap it for C++.
 *
 * Rules for the structs in abi/:
 *  - A struct starts with its own size in bytes, so a list of structs is an array of pointers.
 *    A reader ignores the fields that it does not know, and takes those that lie past `size` as
 *    zero. UeluNode and the structs in abi/ext/ have no size, and never change.
 *  - A new capability is a named extension, with its own header in abi/ext/. A plugin asks for it
 *    with UeluHost.get_extension.
 *  - Text is UTF-8 and ends in a zero byte. A null text reads as an empty one.
 *  - Whoever fills a struct owns it. The descriptor lives as long as its library; anything else
 *    lives until the call that received it returns. No allocation or exception crosses.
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

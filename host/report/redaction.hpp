// Keeping what is private out of reports, which people share.
#ifndef UELU_HOST_REPORT_REDACTION_HPP_
#define UELU_HOST_REPORT_REDACTION_HPP_

#include "host/study/study.hpp"

namespace uelu::host {

// Withholds free text that may hold a secret: a script's command, text settings that have no list
// of choices, and why a run failed. An absolute path keeps only its last name, and machines are
// numbered in place of their names. The folder's own records keep all of these.
void Redact(StudyResults& study);

}  // namespace uelu::host

#endif  // UELU_HOST_REPORT_REDACTION_HPP_

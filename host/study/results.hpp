// A whole study's results, from one of our output folders or from the Python study's.
#ifndef UELU_HOST_STUDY_RESULTS_HPP_
#define UELU_HOST_STUDY_RESULTS_HPP_

#include <map>
#include <string>
#include <uelu/results.hpp>
#include <vector>

namespace uelu::host {

struct StudyResults {
  std::vector<ExperimentResults> experiments;  // in the protocol's order, as their arms are
  // From each alias to the name that it stands for. A sweep's name stands for several.
  std::multimap<std::string, std::string> experiment_aliases;
  std::multimap<std::string, std::string> activation_aliases;
  // ExperimentSpec::with_choices, by experiment. The Python study's have no entry.
  std::map<std::string, std::vector<std::string>> with_choices;
};

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_RESULTS_HPP_

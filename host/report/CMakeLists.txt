target_sources(uelu_host PRIVATE
  python_names.cpp python_runs.cpp python_study.cpp python_summary.cpp report.cpp
  report_command.cpp reporters.cpp select.cpp sheet.cpp sheet_numbers.cpp)

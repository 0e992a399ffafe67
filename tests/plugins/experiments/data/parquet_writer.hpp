// Parquet files for tests to read.
#ifndef UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_PARQUET_WRITER_HPP_
#define UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_PARQUET_WRITER_HPP_

#include <optional>
#include <string>
#include <vector>

namespace uelu::testing {

// Every column holds `rows`, in row groups of two.
std::string Parquet(const std::vector<std::optional<std::string>>& rows,
                    const std::vector<std::string>& columns = {"text"});

// What each turn of a chat says, or null.
using Chat = std::vector<std::optional<std::string>>;

// A row for each chat, with a string "id", and "messages" as a list of {role, content}.
std::string ParquetOfChats(const std::vector<Chat>& chats);

}  // namespace uelu::testing

#endif  // UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_PARQUET_WRITER_HPP_

#include "tests/support/recording_host.hpp"

#include <dlfcn.h>

#include <stdexcept>

#include "tests/support/places.hpp"

namespace uelu::testing {
namespace {

RecordingHost& Of(void* context) { return *static_cast<RecordingHost*>(context); }

}  // namespace

RecordingHost::RecordingHost() {
  abi.size = sizeof(UeluHost);
  abi.abi_version = UELU_ABI_VERSION;
  abi.context = this;
  abi.error = [](void* self, const char* message) { Of(self).error = message; };
  abi.notice = [](void* self, const char* message) { Of(self).notices.emplace_back(message); };
  abi.print = [](void* self, const char* text) { Of(self).printed += text; };
  abi.progress = [](void* self, const char* task, const char*, std::int64_t done, std::int64_t,
                    double) { Of(self).progress[task] = done; };
  abi.should_stop = [](void* self) { return Of(self).should_stop() ? 1 : 0; };
  abi.describe_dataset = [](void* self, const UeluDataset* described) {
    Of(self).dataset = Dataset::Copy(described);
  };
  abi.replace_setting = [](void* self, const UeluValue* value) {
    Of(self).replaced.Set(Value::Copy(value));
  };
  abi.record_row = [](void* self, const char* table, const char* const* columns,
                      const double* values, std::uint64_t count) {
    Row row;
    for (std::uint64_t i = 0; i < count; ++i) row.emplace_back(columns[i], values[i]);
    Of(self).tables.try_emplace(table, Table{table}).first->second.Append(row);
  };
  abi.record_fact = [](void* self, const char* name, const char* value) {
    Of(self).facts[name] = value;
  };
  abi.get_extension = [](void* self, const char* name) -> const void* {
    static constexpr UeluReuse kReuse{[](void* context) { Of(context).reuse_allowed = true; }};
    if (name == std::string_view(UELU_EXT_REUSE)) return &kReuse;
    if (name == std::string_view(UELU_EXT_TRIAL)) return Of(self).LendIdentity();
    if (name == std::string_view(UELU_EXT_ROLES)) return Of(self).LendRoles();
    return Of(self).other_extensions(name);
  };
}

const UeluTrial* RecordingHost::LendIdentity() {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : identity) {
    names.push_back(name.c_str());
    texts.push_back(text.c_str());
  }
  return loan_.Own(UeluTrial{loan_.Own(names)->data(), loan_.Own(texts)->data(), identity.size()});
}

const UeluRoles* RecordingHost::LendRoles() {
  const auto assign = [](void* self, const char* activation, const char* role) {
    Of(self).assigned_roles[activation] = role;
  };
  return loan_.Own(UeluRoles{assign, RoleFormula::LendAll(roles, loan_), roles.size()});
}

const UeluPlugin& LoadPlugin(const std::filesystem::path& library, RecordingHost& host) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle == nullptr ? nullptr : dlsym(handle, UELU_ENTRY_NAME);
  if (entry == nullptr) throw std::runtime_error(dlerror());
  const UeluPlugin* plugin = reinterpret_cast<UeluEntry>(entry)(&host.abi);
  if (plugin == nullptr) throw std::runtime_error(host.error);
  return *plugin;
}

const UeluPlugin& LoadPlugin(const std::filesystem::path& library) {
  RecordingHost host;
  return LoadPlugin(library, host);
}

const std::map<std::string, Activation>& ShippedActivations() {
  static const auto kActivations = [] {
    std::map<std::string, Activation> activations;
    for (const auto& source :
         std::filesystem::directory_iterator(SourceDir() / "plugins/activations")) {
      if (source.path().filename() == "CMakeLists.txt") continue;
      RecordingHost host;
      const UeluPlugin plugin =
          LoadPlugin(BuildDir() / "lib/uelu" / source.path().stem().concat(".so"), host);
      for (Activation& activation :
           detail::CopyList<Activation>(plugin.activations, plugin.activation_count))
        activations[activation.name] = activation;
      for (const auto& [name, role] : host.assigned_roles) activations.at(name).role = role;
    }
    return activations;
  }();
  return kActivations;
}

const UeluPlugin& LoadShippedPlugin(const std::string& name) {
  return LoadPlugin(BuildDir() / "lib" / "uelu" / (name + ".so"));
}

}  // namespace uelu::testing

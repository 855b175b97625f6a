#include "sim/checker/symbolizer.h"

#include <cstdlib>
#include <cxxabi.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <filesystem>
#include <link.h>
#include <memory>

namespace mlasim {
namespace {

template <typename T> using Malloced = std::unique_ptr<T, decltype(&std::free)>;

/// The function's qualified name, without its parameters.
std::string readable(const char* symbol) {
  if (symbol == nullptr) {
    return "??";
  }
  const bool mangled = std::string_view(symbol).starts_with("_Z");
  const Malloced<char> plain(
      mangled ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr, std::free);
  const std::string name = plain ? plain.get() : symbol;
  int depth = 0;
  for (std::size_t index = name.rfind(')') + 1; index-- > 0;) {
    depth += name[index] == ')' ? 1 : name[index] == '(' ? -1 : 0;
    if (depth == 0) {
      return name.substr(0, index);
    }
  }
  return name.substr(0, name.find('.')); // Clones end in .cold or .part.0.
}

std::string function_name(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  const char* linkage =
      dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  return readable(linkage != nullptr ? linkage : dwarf_diename(&function));
}

Dwarf_Word number(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
  return value;
}

/// Clang writes no address index, so the units are searched in turn.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit != nullptr && dwarf_haspc(unit, address - bias) == 1) {
    return unit;
  }
  unit = nullptr;
  while ((unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr &&
         dwarf_haspc(unit, address - bias) != 1) {
  }
  return unit;
}

/// Collects the inlined calls that hold `address`, outermost first. A lambda's code is described
/// inside the function that declares it, so entries without the address are searched too.
bool find_inlined(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    const bool inlined = dwarf_tag(&child) == DW_TAG_inlined_subroutine;
    if (dwarf_haspc(&child, address) == 1) {
      if (inlined) {
        calls.push_back(child);
      }
      find_inlined(child, address, calls);
      return true;
    }
    if (!inlined && find_inlined(child, address, calls)) {
      return true;
    }
  }
  return false;
}

void place(StackFrame& frame, const char* file, int line) {
  if (file != nullptr && line > 0) {
    frame.file = std::filesystem::path(file).lexically_normal();
    frame.line = line;
  }
}

Dwfl_Module* module_at(Dwfl* session, std::uintptr_t address) {
  Dl_info symbol;
  link_map* loaded = nullptr;
  if (dladdr1(reinterpret_cast<void*>(address), &symbol, reinterpret_cast<void**>(&loaded),
              RTLD_DL_LINKMAP) == 0) {
    return nullptr;
  }
  std::error_code ignored;
  const std::filesystem::path path = *loaded->l_name != '\0'
                                         ? std::filesystem::path(loaded->l_name)
                                         : std::filesystem::read_symlink("/proc/self/exe", ignored);
  if (Dwfl_Module* known = dwfl_addrmodule(session, address)) {
    Dwarf_Addr end = 0;
    dwfl_module_info(known, nullptr, nullptr, &end, nullptr, nullptr, nullptr, nullptr);
    if (address < end) {
      return known;
    }
  }
  dwfl_report_begin_add(session);
  Dwfl_Module* module =
      dwfl_report_elf(session, path.filename().c_str(), path.c_str(), -1, loaded->l_addr, true);
  dwfl_report_end(session, nullptr, nullptr);
  return module;
}

} // namespace

Symbolizer::~Symbolizer() { dwfl_end(session_); }

std::vector<StackFrame> Symbolizer::frames_at(std::uintptr_t address) {
  // The standard search for debug files would also ask a debuginfod server.
  static const Dwfl_Callbacks kCallbacks{.find_debuginfo = dwfl_build_id_find_debuginfo};
  if (session_ == nullptr) {
    session_ = dwfl_begin(&kCallbacks);
  }
  Dwfl_Module* module = module_at(session_, address);
  if (module == nullptr) {
    return {};
  }
  const std::string module_name =
      dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  std::vector<StackFrame> frames{{"", module_name, 0}};
  Dwarf_Addr bias = 0;
  if (Dwarf_Die* unit = unit_at(module, address, bias)) {
    if (Dwarf_Line* row = dwarf_getsrc_die(unit, address - bias)) {
      int line = 0;
      dwarf_lineno(row, &line);
      place(frames.back(), dwarf_linesrc(row, nullptr, nullptr), line);
    }
    std::vector<Dwarf_Die> calls;
    find_inlined(*unit, address - bias, calls);
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(unit, &files, nullptr);
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
      frames.back().function = function_name(*call);
      frames.push_back({"", module_name, 0});
      place(frames.back(), dwarf_filesrc(files, number(*call, DW_AT_call_file), nullptr, nullptr),
            static_cast<int>(number(*call, DW_AT_call_line)));
    }
  }
  frames.back().function = readable(dwfl_module_addrname(module, address));
  return frames;
}

} // namespace mlasim

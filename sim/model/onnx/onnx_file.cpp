#include "sim/model/onnx/onnx_file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "base/files.hpp"
#include "sim/model/onnx/onnx_tensor.hpp"

namespace spillcast::onnx {
namespace {

/// Protocol buffers end there, which is why larger models keep their weights in another file.
constexpr Bytes largest_file = 2 * gib;
/// Nodes, tensors, attributes and names together.
constexpr std::size_t most_entries = 1'000'000;
constexpr std::size_t longest_name = 4096;

class Parser {
 public:
  explicit Parser(const char* start) : start_(start) {}

  /// A field that comes twice adds to the first, as protocol buffers have it.
  void read_graph(Message graph, File& file) {
    while (next(graph)) {
      switch (graph.key()) {
        case nested(1): file.nodes.push_back(read_node(graph.message())); break;
        case nested(5): file.initializers.push_back(read_constant(graph.message(), start_)); break;
        case nested(11): file.inputs.push_back(read_port(graph.message())); break;
        case nested(12): file.outputs.push_back(read_port(graph.message())); break;
        default: break;
      }
    }
  }

  bool next(Message& message) {
    if (++entries_ > most_entries) throw Unreadable{"more than the limit of a million entries"};
    return message.next();
  }

 private:
  static std::string name_in(const Message& message) {
    const std::string_view name = message.bytes();
    if (name.size() > longest_name) throw Unreadable{"a name past the limit of 4,096 letters"};
    return std::string(name);
  }

  void read_attribute(Message message, Node& node) {
    std::string name;
    Attribute attribute;
    while (next(message)) {
      const bool is_nested = message.key() == nested(message.field());
      const std::uint64_t field = message.field();
      if (field == 1 && is_nested) {
        name = name_in(message);
      } else if (field == 2 || field == 7) {
        append_floats(message, attribute.numbers);
      } else if (field == 3 || field == 8) {
        append_integers(message, attribute.numbers);
      } else if (field == 4 && is_nested) {
        const std::string_view text = message.bytes();
        attribute.text.assign(text.data(), std::min(text.size(), longest_name));
      } else if (field == 5 && is_nested) {
        attribute.tensor = read_constant(message.message(), start_);
      }
    }
    node.attributes[name] = std::move(attribute);
  }

  Node read_node(Message message) {
    Node node;
    std::string domain;
    while (next(message)) {
      switch (message.key()) {
        case nested(1): node.inputs.push_back(name_in(message)); break;
        case nested(2): node.outputs.push_back(name_in(message)); break;
        case nested(3): node.name = name_in(message); break;
        case nested(4): node.type = name_in(message); break;
        case nested(5): read_attribute(message.message(), node); break;
        case nested(7): domain = name_in(message); break;
        default: break;
      }
    }
    if (node.outputs.empty()) throw Unreadable{"a node, " + in_quotes(node.name) + ", with no output"};
    if (!domain.empty() && domain != "ai.onnx") node.type = domain + "." + node.type;
    if (node.name.empty()) node.name = node.outputs[0];
    return node;
  }

  /// Empty where the field is absent.
  static Message inner(Message message, std::uint64_t field) {
    return message.find(nested(field)) ? message.message() : Message();
  }

  static std::int64_t integer(Message message, std::uint64_t field) {
    return message.find(whole(field)) ? message.integer() : 0;
  }

  static Port read_port(Message message) {
    constexpr std::int64_t int32 = 6;
    constexpr std::int64_t int64 = 7;
    const Message tensor_type = inner(inner(message, 2), 1);
    const std::int64_t element = integer(tensor_type, 1);
    Port port{.holds_ids = element == int32 || element == int64};
    if (message.find(nested(1))) port.name = name_in(message);
    for (Message shape = inner(tensor_type, 2); shape.find(nested(1));) {
      if (port.shape.size() == most_axes)
        throw Unreadable{"a tensor, " + in_quotes(port.name) + ", of over 8 axes"};
      port.shape.push_back(std::max<std::int64_t>(0, integer(shape.message(), 1)));
    }
    return port;
  }

  const char* start_;
  std::size_t entries_ = 0;
};

File parse(std::string_view bytes) {
  File file;
  Parser parser(bytes.data());
  for (Message model(bytes); parser.next(model);) {
    if (model.key() == nested(7)) {
      parser.read_graph(model.message(), file);
    }
  }
  if (file.nodes.empty() || file.outputs.empty()) throw Unreadable{"no graph of nodes and outputs"};
  return file;
}

}  // namespace

File read_onnx_file(const std::string& path) {
  const std::string where = printable(path);
  const char* const fix = "Download or export the model again.";
  const Descriptor file = open_for_reading(path);
  struct stat facts {};
  if (::fstat(file.get(), &facts) != 0 || facts.st_size == 0) throw bad_input(where, "it is empty", fix);
  if (facts.st_size > largest_file)
    throw bad_input(where, "it is past ONNX's limit of 2 GiB",
                    "Export it with its weights as external data.");
  const auto size = static_cast<std::size_t>(facts.st_size);
  void* const start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED)
    throw failure(where, "cannot map it: " + system_message(errno), "Copy it to a local disk.");
  const auto unmap = [size](void* mapped) { ::munmap(mapped, size); };
  const std::unique_ptr<void, decltype(unmap)> mapping(start, unmap);
  // Reading ahead would fetch the weights that are skipped.
  ::madvise(start, size, MADV_RANDOM);
  try {
    return parse({static_cast<const char*>(start), size});
  } catch (const Unreadable& problem) {
    throw bad_input(where, "it has " + problem.what,
                    "Check that this is the file you meant, or export it again.");
  }
}

}  // namespace spillcast::onnx

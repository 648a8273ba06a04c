#include "config/yaml_file.h"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

namespace stepscope::config {
namespace {

constexpr size_t kMaxKeyBytes = 256;

std::string FormatLocation(const std::string& file, const YAML::Mark& mark) {
  return file + ":" + std::to_string(std::max(mark.line, 0) + 1);
}

std::string FormatDepthError() {
  return "nested more than " + std::to_string(kMaxConfigDepth) + " deep";
}

// Copies yaml-cpp's graph into a tree. Aliases can make the graph cyclic or its tree enormous.
class TreeBuilder {
 public:
  explicit TreeBuilder(const std::string& file) : file_(file) {}

  void CopyNode(YamlNode& target, const YAML::Node& source, size_t depth) {
    if (depth > kMaxConfigDepth) target.ThrowError(FormatDepthError());
    if (++value_count_ > kMaxConfigValues) {
      target.ThrowError("the file has more than " + std::to_string(kMaxConfigValues) + " values");
    }
    if (source.IsScalar()) {
      target.kind = YamlNode::Kind::kScalar;
      target.text = source.Scalar();
      text_bytes_ += target.text.size();
      if (text_bytes_ > 4 * kMaxConfigBytes) target.ThrowError("aliases repeat too much text");
    } else if (source.IsSequence()) {
      target.kind = YamlNode::Kind::kList;
      for (const YAML::Node& item : source) {
        target.children.push_back(
            {.location = FormatLocation(file_, item.Mark()), .path = target.path});
        CopyNode(target.children.back(), item, depth + 1);
      }
    } else if (source.IsMap()) {
      target.kind = YamlNode::Kind::kMap;
      for (const auto& entry : source) {
        CopyNode(AddEntry(target, entry.first), entry.second, depth + 1);
      }
    }
  }

 private:
  YamlNode& AddEntry(YamlNode& map, const YAML::Node& key) const {
    YamlNode entry{.location = FormatLocation(file_, key.Mark()), .path = map.path};
    if (!key.IsScalar() || key.Scalar().size() > kMaxKeyBytes) {
      entry.ThrowError("a key must be a name");
    }
    entry.key = key.Scalar();
    entry.path += (map.path.empty() ? "" : ".") + entry.key;
    const auto earlier = std::ranges::find(map.children, entry.key, &YamlNode::key);
    if (earlier != map.children.end()) {
      entry.ThrowError("the key is already set at " + earlier->location);
    }
    return map.children.emplace_back(std::move(entry));
  }

  const std::string& file_;
  size_t value_count_ = 0;
  size_t text_bytes_ = 0;
};

// Records the location of the last scalar that the parser emitted.
struct LastScalarHandler : YAML::EventHandler {
  using Mark = YAML::Mark;
  using Style = YAML::EmitterStyle::value;
  void OnDocumentStart(const Mark&) override {}
  void OnDocumentEnd() override {}
  void OnNull(const Mark&, YAML::anchor_t) override {}
  void OnAlias(const Mark&, YAML::anchor_t) override {}
  void OnScalar(const Mark& position, const std::string&, YAML::anchor_t,
                const std::string&) override {
    mark = position;
  }
  void OnSequenceStart(const Mark&, const std::string&, YAML::anchor_t, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const Mark&, const std::string&, YAML::anchor_t, Style) override {}
  void OnMapEnd() override {}

  Mark mark = Mark::null_mark();
};

// Reports tabs and no-break spaces, which the parser's message omits and an editor does not show.
std::string DescribeInvisibleCharacter(const std::string& text) {
  const size_t position = std::min(text.find('\t'), text.find("\u00a0"));
  if (position == std::string::npos) return "";
  const auto line = 1 + std::ranges::count(std::string_view(text).substr(0, position), '\n');
  return " (line " + std::to_string(line) + " has a " +
         (text[position] == '\t' ? "tab" : "no-break space") + "; use plain spaces)";
}

// YAML::Load ignores everything after the first document, and YAML::LoadAll loops indefinitely on
// an unexpected comma.
void RequireOneDocument(const std::string& text, const std::string& file) {
  std::istringstream in(text);
  YAML::Parser parser(in);
  LastScalarHandler first;
  LastScalarHandler second;
  parser.HandleNextDocument(first);
  parser.HandleNextDocument(second);
  if (!second.mark.is_null()) {
    // The parser also ends a document at text that it cannot continue with.
    const std::string problem =
        text.contains("---") ? ": a second document (after ---) is not read" : ": not valid YAML";
    throw ConfigError(FormatLocation(file, second.mark) + problem +
                      DescribeInvisibleCharacter(text));
  }
  if (parser) {
    throw ConfigError(FormatLocation(file, first.mark) + ": unexpected text follows this line");
  }
}

}  // namespace

std::string ReadSmallFile(const std::string& path, size_t max_bytes) {
  std::ifstream in(path, std::ios::binary);
  std::string text(max_bytes + 1, '\0');
  in.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (in.good()) {
    throw ConfigError(path + ": larger than " + std::to_string(max_bytes >> 10) + " KiB");
  }
  if (!in.eof()) throw ConfigError(path + ": " + std::strerror(errno));
  return text.substr(0, in.gcount());
}

YamlNode ParseYaml(std::string text, const std::string& file) try {
  // yaml-cpp would parse a file with CR line endings as a single comment.
  if (!text.contains('\n')) std::ranges::replace(text, '\r', '\n');
  if (text.starts_with("```")) throw ConfigError(file + ":1: remove the Markdown fences (```)");
  RequireOneDocument(text, file);
  const YAML::Node document = YAML::Load(text);
  YamlNode root{.location = FormatLocation(file, document.Mark())};
  TreeBuilder(file).CopyNode(root, document, 0);
  return root;
} catch (const YAML::DeepRecursion& error) {
  throw ConfigError(FormatLocation(file, error.mark) + ": " + FormatDepthError());
} catch (const YAML::Exception& error) {
  throw ConfigError(FormatLocation(file, error.mark) + ": not valid YAML: " + error.msg +
                    DescribeInvisibleCharacter(text));
}

}  // namespace stepscope::config

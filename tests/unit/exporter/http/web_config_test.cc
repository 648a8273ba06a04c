#include "exporter/http/web_config.h"

#include <gtest/gtest.h>
#include <openssl/tls1.h>

#include <cstdlib>
#include <format>

#include "config/yaml_file.h"
#include "exporter/http/basic_auth.h"
#include "tests/support/temporary_directory.h"

namespace stepscope::http {
namespace {

TEST(ParseWebConfig, ParsesEveryKeyOfAVersion1File) {
  const TemporaryDirectory directory;
  std::filesystem::copy(STEPSCOPE_SOURCE_DIR "/tests/data/config/v1/web.yaml", directory.path());
  const std::string command = std::format(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=server "
      "-keyout '{0}/server.key' -out '{0}/server.crt'",
      directory.path().string());
  ASSERT_EQ(std::system(command.c_str()), 0) << command;  // NOLINT(bugprone-command-processor)

  const std::string path = directory.path() / "web.yaml";
  const WebConfig web_config = ParseWebConfig(config::ReadSmallFile(path), path);
  const TlsConfig tls = web_config.tls.value();
  EXPECT_EQ(tls.cert.path, directory.path() / "server.crt");
  EXPECT_EQ(tls.key.path, directory.path() / "server.key");
  EXPECT_EQ(tls.client_ca.path, tls.cert.path);
  EXPECT_TRUE(tls.client_auth.required && tls.client_auth.verified);
  EXPECT_EQ(tls.min_version, TLS1_2_VERSION);
  EXPECT_EQ(tls.max_version, TLS1_3_VERSION);
  // The credentials are prometheus:secret.
  EXPECT_TRUE(BasicAuth(web_config.users).IsAuthorized("Basic cHJvbWV0aGV1czpzZWNyZXQ="));
  EXPECT_FALSE(BasicAuth(web_config.users).IsAuthorized(""));
}

}  // namespace
}  // namespace stepscope::http

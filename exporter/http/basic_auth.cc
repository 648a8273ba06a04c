#include "exporter/http/basic_auth.h"

#include <crypt.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <memory>

#include "common/base/ascii.h"

namespace stepscope::http {
namespace {

const unsigned char* AsUnsignedBytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

// Returns "user:password", or an empty string if the header is malformed.
std::string DecodeCredentials(std::string_view authorization) {
  constexpr std::string_view kScheme = "basic ";
  if (ToLowercase(authorization.substr(0, kScheme.size())) != kScheme) {
    return "";
  }
  const std::string_view encoded = authorization.substr(kScheme.size());
  std::string decoded(encoded.size(), '\0');
  if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(decoded.data()), AsUnsignedBytes(encoded),
                      static_cast<int>(encoded.size())) < 0) {
    return "";
  }
  return decoded.erase(decoded.find_last_not_of('\0') + 1);
}

std::string ComputeDigest(std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(AsUnsignedBytes(text), text.size(), reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

bool EqualInConstantTime(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

bool MatchesHash(const std::string& password, const std::string& hash) {
  const auto scratch = std::make_unique<crypt_data>();
  const char* computed = crypt_rn(password.c_str(), hash.c_str(), scratch.get(), sizeof *scratch);
  return computed != nullptr && EqualInConstantTime(computed, hash);
}

}  // namespace

bool IsBcryptHash(std::string_view text) {
  // $2y$10$, then 53 characters of salt and hash.
  if (text.size() != 60) return false;
  const std::string_view kind = text.substr(0, 4);
  const std::string_view cost = text.substr(4, 2);
  return (kind == "$2a$" || kind == "$2b$" || kind == "$2y$") && cost >= "04" && cost <= "31" &&
         text[6] == '$' && crypt_checksalt(std::string(text).c_str()) != CRYPT_SALT_INVALID;
}

bool BasicAuth::IsAuthorized(std::string_view authorization) {
  if (users_.empty()) return true;
  const std::string credentials = DecodeCredentials(authorization);
  const size_t colon = credentials.find(':');
  if (colon == std::string::npos || credentials.contains('\0')) return false;
  const std::string name = credentials.substr(0, colon);
  const std::string digest = ComputeDigest(credentials);
  {
    const std::lock_guard lock(accepted_mutex_);
    const auto cached = accepted_.find(name);
    if (cached != accepted_.end() && EqualInConstantTime(cached->second, digest)) return true;
  }
  const auto user = users_.find(name);
  const bool known = user != users_.end();
  const std::lock_guard bcrypt_lock(bcrypt_mutex_);
  // Hashes for an unknown user too, so that the response time does not reveal which users exist.
  const std::string& hash = (known ? user : users_.begin())->second;
  if (!MatchesHash(credentials.substr(colon + 1), hash) || !known) return false;
  const std::lock_guard lock(accepted_mutex_);
  accepted_[name] = digest;
  return true;
}

}  // namespace stepscope::http

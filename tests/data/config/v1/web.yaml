# Sets every key that version 0.1.0 accepts. Later versions must still load this file.
# The test generates the certificate and the key.
tls_server_config:
  cert_file: server.crt
  key_file: server.key
  client_ca_file: server.crt
  client_auth_type: RequireAndVerifyClientCert
  min_version: TLS12
  max_version: TLS13
basic_auth_users:
  prometheus: $2b$04$4eEPqvFQS3Sep/cHjmvQL.9MxPQrHwGy1Z2TPxL8iPXakUK4keKD6

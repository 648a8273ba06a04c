# The programs that these tests run. `./dev test` installs them.
channels:
  - conda-forge
dependencies:
  - buildah
  - docker-compose
  - etcd
  - kubernetes-client=1.34
  - kubernetes-helm=4
  - kubernetes-server=1.34
  - kyverno-cli=1.17
  - nodejs=26

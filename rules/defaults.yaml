# What holds in most repositories.

ignore:
  - "**/*.{md,rst,adoc}"
  - "{docs,doc}/**"
  - "{LICENSE,LICENCE,COPYING,NOTICE,AUTHORS,CONTRIBUTORS,CODEOWNERS,DCO}"
  - "{LICENSE,LICENCE,NOTICE}.txt"
  - "{.editorconfig,.git-blame-ignore-revs,.mailmap,CITATION.cff}"
  - "{mkdocs,.readthedocs}.{yml,yaml}"
  - ".github/{CODEOWNERS,FUNDING.yml,dependabot.yml,ISSUE_TEMPLATE/**}"
  - "{.idea,.vscode}/**"

run_all:
  # Build systems, at any depth.
  - "**/{CMakeLists.txt,Makefile,GNUmakefile,makefile,meson.build}"
  - "**/*.cmake"
  - "**/{setup.py,setup.cfg,pyproject.toml}"
  - "{CMakePresets.json,meson_options.txt,meson.options,MANIFEST.in}"
  # The root's dependencies.
  - "{requirements,constraints}*.{txt,in}"
  - "requirements/**"
  - "{*.lock,*-lock.json,*-lock.yaml,go.sum,environment.yml,environment.yaml}"
  - "{compose,docker-compose}*.{yml,yaml}"
  - "docker-bake*.{hcl,json}"
  # What shapes every job's checkout and environment.
  - "{.gitattributes,.gitmodules}"
  - ".buildkite/hooks/**"
  - ".github/actions/**"

# The recorder cannot follow these, and they read nothing of a repository for a job.
harmless: [ldconfig, ldconfig.real, nvidia-modprobe, ld-linux.so.2, ld-linux-x32.so.2, git-lfs]

# These plugins run none of a project's code, so a recording of the command is one of the job.
# docker and docker-compose run the command, and the recorder with it.
setup_only:
  - "{docker,docker-compose,docker-login,ecr,artifacts,cache,sparse-checkout}"
  - "{secrets,cluster-secrets,vault-secrets,aws-ssm,aws-assume-role-with-web-identity}"
  - "{gcp-workload-identity-federation,test-collector}"
  - "{whittle,**/whittle}"

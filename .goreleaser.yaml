# A tag's release: .github/workflows/release.yml runs this, and "make dist" tries it without publishing.
version: 2
project_name: dejapanic

builds:
  - main: ./cmd/dejapanic
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]

# action/download.sh depends on these names.
archives:
  - name_template: "dejapanic_v{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    files: [LICENSE, README.md, CHANGELOG.md, docs]
    format_overrides:
      - goos: windows
        formats: [zip]
checksum:
  name_template: checksums.txt

dockers:
  - goarch: amd64
    use: buildx
    image_templates: ["{{ .Env.IMAGE }}:{{ .Tag }}-amd64"]
    build_flag_templates: [--target=release, --platform=linux/amd64, "--label=org.opencontainers.image.source={{ .GitURL }}"]
  - goarch: arm64
    use: buildx
    image_templates: ["{{ .Env.IMAGE }}:{{ .Tag }}-arm64"]
    build_flag_templates: [--target=release, --platform=linux/arm64, "--label=org.opencontainers.image.source={{ .GitURL }}"]
docker_manifests:
  - name_template: "{{ .Env.IMAGE }}:{{ .Tag }}"
    image_templates: &images ["{{ .Env.IMAGE }}:{{ .Tag }}-amd64", "{{ .Env.IMAGE }}:{{ .Tag }}-arm64"]
  - name_template: "{{ .Env.IMAGE }}:latest"
    image_templates: *images
    skip_push: auto # for a release candidate

changelog:
  disable: true
release:
  prerelease: auto
  header: What you gain, and what to check before you upgrade, is in CHANGELOG.md.

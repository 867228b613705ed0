# Turns the output of linked.jq into a CycloneDX 1.5 document for $program, which is built from the package $root.

def crate:
  {type: "library", "bom-ref": .id, name, version, licenses: [{expression: .license}]}
  + if .ours then {} else {purl: "pkg:cargo/\(.name)@\(.version | @uri)", hashes: [{alg: "SHA-256", content: .checksum}]} end
  + if .repository then {externalReferences: [{type: "vcs", url: .repository}]} else {} end;

def standard_library:
  {type: "library", "bom-ref": "rust-std", name: "rust-std", version: $rust_version, licenses: [{expression: "MIT OR Apache-2.0"}],
   properties: [{name: "weir:rustc-commit", value: $rust_commit}]};

{
  bomFormat: "CycloneDX",
  specVersion: "1.5",
  version: 1,
  metadata: {
    timestamp: ($time | todate),
    component: (.[] | select(.name == $root) | crate + {type: "application", name: $program}),
    properties: [{name: "weir:target", value: $target}, {name: "weir:commit", value: $commit}]
  },
  components: [(.[] | select(.name != $root) | crate), standard_library],
  dependencies: map({ref: .id, dependsOn: (.uses + [select(.name == $root) | "rust-std"])})
}

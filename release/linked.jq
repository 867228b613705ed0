# The crates that are linked into the package $root, each with the ids of those that it uses.
# Takes the text of `cargo tree --prefix depth`, with $metadata from `cargo metadata` and $lock from Cargo.lock.

def id: "\(.name)@\(.version)";

# The tree shows a crate's dependencies only where it first appears, which may be under another root.
def edges:
  reduce (splits("\n") | capture("^(?<depth>[0-9]+)(?<name>[^ ]+) v(?<version>[^ ]+)")) as $line ({path: [], uses: {}};
    .path = .path[:$line.depth | tonumber] + [$line | id]
    | .uses[.path[-1]] += []
    | if .path[1] then .uses[.path[-2]] += [.path[-1]] end)
  | .uses;

def reachable($uses): (. + [$uses[.[]] // [] | .[]] | unique) as $more | if $more == . then . else $more | reachable($uses) end;

($metadata[0].packages | INDEX(.id)) as $by_cargo_id
| ($metadata[0].packages | INDEX(id)) as $packages
| ($lock[0].package | INDEX(id)) as $locked
# A crate named *-src is only a build dependency, but the C library that it holds is linked.
| ($metadata[0].resolve.nodes
   | map({key: ($by_cargo_id[.id] | id), value: [$by_cargo_id[.dependencies[]] | select(.name | endswith("-src")) | id]})
   | from_entries) as $vendored
| (edges | with_entries(.value += $vendored[.key])) as $uses
| [$packages[] | select(.name == $root) | id]
| reachable($uses)
| map($packages[.] + {checksum: $locked[.].checksum, uses: ($uses[.] // [] | unique)}
      | {id: id, name, version, authors, repository, checksum, uses,
         ours: (.source == null),
         # Older crates write a choice as MIT/Apache-2.0.
         license: (.license // error("\(id) names no licence") | gsub(" */ *"; " OR ")),
         folder: (.manifest_path | rtrimstr("/Cargo.toml"))})

# The crates that are linked into the package $root, each with the ids of those that it uses.
# Takes the text of `cargo tree --prefix depth`, with $metadata from `cargo metadata`, $lock from Cargo.lock and $deny
# from deny.toml.

def id: "\(.name)@\(.version)";

# The tree shows a crate's dependencies only where it first appears, which may be under another root.
def edges:
  reduce (splits("\n") | capture("^(?<depth>[0-9]+)(?<name>[^ ]+) v(?<version>[^ ]+)")) as $line ({path: [], uses: {}};
    .path = .path[:$line.depth | tonumber] + [$line | id]
    | .uses[.path[-1]] += []
    | if .path[1] then .uses[.path[-2]] += [.path[-1]] end)
  | .uses;

def reachable($uses): (. + [$uses[.[]] // [] | .[]] | unique) as $more | if $more == . then . else $more | reachable($uses) end;

($metadata[0].packages | INDEX(id)) as $packages
| ($lock[0].package | INDEX(id)) as $locked
| ($deny[0].licenses.clarify | INDEX(.crate)) as $clarified
| edges as $uses
| [$packages[] | select(.name == $root) | id]
| reachable($uses)
| map($packages[.] + {checksum: $locked[.].checksum, uses: ($uses[.] // [] | unique)}
      | {id: id, name, version, authors, repository, checksum, uses,
         ours: (.source == null),
         # Older crates write a choice as MIT/Apache-2.0.
         license: (.license // $clarified[.name].expression // error("\(id) names no licence") | gsub(" */ *"; " OR ")),
         folder: (.manifest_path | rtrimstr("/Cargo.toml"))})

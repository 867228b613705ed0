package weir;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** Lists what storage holds of the jobs whose ids begin a certain way. Every list in the result has a limit. */
final class Search {
    /** A savepoint's name has this many digits of its job's id. */
    private static final int SAVEPOINT_DIGITS = 6;
    private static final int MAX_RUNS = 64;
    private static final int MAX_OTHER_RUNS = 10_000;
    private static final int MAX_CHECKPOINTS = 64;
    private static final int MAX_SAVEPOINTS = 16;
    /** A job that runs deletes its checkpoint as soon as it has the next. */
    private static final int MAX_LISTINGS = 5;

    private final JsonNode request;
    private final Snapshots reader;
    private final String job;
    private final String digits;

    Search(JsonNode request, Snapshots reader) {
        this.request = request;
        this.reader = reader;
        job = request.path("job").asText();
        digits = job.substring(0, Math.min(job.length(), SAVEPOINT_DIGITS));
    }

    void writeTo(ObjectNode listing) throws Exception {
        long newest = request.path("after").asLong();
        if (request.hasNonNull("checkpoints")) {
            newest = Math.max(newest, listRuns(Storage.directory(request.get("checkpoints").asText()), listing));
        }
        if (request.hasNonNull("savepoints")) {
            listSavepoints(Storage.directory(request.get("savepoints").asText()), newest, listing);
        }
    }

    /** Returns the id of the newest run's highest checkpoint that is whole, or 0. */
    private long listRuns(Path directory, ObjectNode listing) throws Exception {
        List<String> names = Storage.list(directory);
        List<String> alike = names.stream()
                                     .filter(name -> name.startsWith(digits) && name.matches("[0-9a-f]{32}"))
                                     .sorted(Comparator.reverseOrder())
                                     .collect(Collectors.toList());
        List<String> own = alike.stream().filter(id -> id.startsWith(job)).limit(MAX_RUNS).collect(Collectors.toList());
        alike.removeAll(own);
        alike.stream().limit(MAX_OTHER_RUNS).forEach(listing.putArray("otherRuns")::add);
        listing.put("hasMoreRuns", alike.size() > MAX_OTHER_RUNS);
        completed(directory, names).forEach(listing.putArray("looseCheckpoints")::add);

        ArrayNode runs = listing.putArray("runs");
        ArrayNode checkpoints = listing.putArray("checkpoints");
        long whole = 0;
        for (String id : own) {
            Path folder = new Path(directory, id);
            List<String> entries = Storage.list(folder);
            List<Long> ids = completed(folder, entries);
            boolean isFirstWithAny = checkpoints.size() == 0;
            for (int listings = 1; isFirstWithAny && listings <= MAX_LISTINGS; listings++) {
                whole = readUntilWhole(folder, ids, checkpoints.removeAll());
                if (whole > 0 && whole == ids.get(0)) {
                    break;
                }
                List<Long> before = ids;
                ids = completed(folder, Storage.list(folder));
                if (ids.equals(before)) {
                    break;
                }
            }
            ObjectNode run = runs.addObject().put("id", id).put("hasEmptyFolders", entries.contains("taskowned"));
            ids.forEach(run.putArray("checkpoints")::add);
        }
        return runs.path(0).path("checkpoints").size() > 0 ? whole : 0;
    }

    /** The ids of the checkpoints among these entries that have metadata, highest first. */
    private static List<Long> completed(Path folder, List<String> entries) throws IOException {
        List<Long> all = entries.stream()
                                 .filter(name -> name.matches("chk-[1-9][0-9]{0,17}"))
                                 .map(name -> Long.valueOf(name.substring("chk-".length())))
                                 .sorted(Comparator.reverseOrder())
                                 .collect(Collectors.toList());
        List<Long> ids = new ArrayList<>();
        for (long id : all) {
            if (ids.size() < MAX_CHECKPOINTS && Storage.exists(new Path(checkpoint(folder, id), Snapshots.METADATA))) {
                ids.add(id);
            }
        }
        return ids;
    }

    private long readUntilWhole(Path folder, List<Long> ids, ArrayNode read) {
        for (long id : ids) {
            ObjectNode snapshot = reader.read(checkpoint(folder, id).toString()).put("id", id);
            read.add(snapshot);
            if (Snapshots.isWhole(snapshot)) {
                return id;
            }
        }
        return 0;
    }

    private static Path checkpoint(Path folder, long id) {
        return new Path(folder, "chk-" + id);
    }

    /** Of those with an id above {@code after}, the highest and the lowest. A savepoint's name does not tell its id. */
    private void listSavepoints(Path directory, long after, ObjectNode listing) throws Exception {
        List<Path> all = Storage.list(directory)
                                 .stream()
                                 .filter(name -> name.startsWith("savepoint-" + digits + "-"))
                                 .sorted()
                                 .map(name -> new Path(directory, name))
                                 .collect(Collectors.toList());
        List<Long> ids = Storage.askAll(all, Snapshots::idOf);
        List<Path> later = IntStream.range(0, all.size())
                                   .filter(index -> ids.get(index) > after)
                                   .boxed()
                                   .sorted(Comparator.comparing(ids::get, Comparator.reverseOrder()))
                                   .map(all::get)
                                   .collect(Collectors.toList());
        listing.put("hasMoreSavepoints", later.size() > MAX_SAVEPOINTS);
        if (later.size() > MAX_SAVEPOINTS) {
            later.subList(MAX_SAVEPOINTS / 2, later.size() - MAX_SAVEPOINTS / 2).clear();
        }
        ArrayNode savepoints = listing.putArray("savepoints");
        for (Path path : later) {
            ObjectNode savepoint = reader.read(path.toString());
            savepoint.remove("operators");
            savepoints.add(savepoint);
        }
    }
}

package weir;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.flink.core.fs.EntropyInjector;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.function.FunctionWithException;

/** Flink's file systems. Nothing here renames a file, or relies on a listing's order or on a file's time. */
final class Storage {
    private static final int CONCURRENT_REQUESTS = 32;

    private Storage() {}

    /** Flink writes metadata with the entropy marker dropped from the path. */
    static Path directory(String address) throws IOException {
        Path path = new Path(address);
        return EntropyInjector.removeEntropyMarkerIfPresent(path.getFileSystem(), path);
    }

    /** Throws unless the directory has a file system and, if asked, takes a file. */
    static void probe(String address, boolean write) throws IOException {
        Path file = new Path(directory(address), ".weir-" + UUID.randomUUID());
        if (!write) {
            return;
        }
        try (OutputStream stream = file.getFileSystem().create(file, FileSystem.WriteMode.OVERWRITE)) {
            stream.write(0);
        }
        try {
            file.getFileSystem().delete(file, false);
        } catch (IOException refused) {
            // A store for savepoints may well allow no deletion.
        }
    }

    /** The names in a directory; none if it does not exist. */
    static List<String> list(Path directory) throws IOException {
        List<String> names = new ArrayList<>();
        FileStatus[] entries;
        try {
            entries = directory.getFileSystem().listStatus(directory);
        } catch (FileNotFoundException absent) {
            return names;
        }
        // The local file system answers so both for a missing directory and for one that it may not read.
        if (entries == null) {
            if (exists(directory)) {
                throw new IOException("cannot list " + directory);
            }
            return names;
        }
        for (FileStatus entry : entries) {
            names.add(entry.getPath().getName());
        }
        return names;
    }

    static boolean exists(Path path) throws IOException {
        return path.getFileSystem().exists(path);
    }

    /** Asks about many items at once, since an object store is slow to answer each. The answers keep their order. */
    static <T, R> List<R> askAll(Collection<T> items, FunctionWithException<T, R, IOException> question)
            throws Exception {
        List<Callable<R>> requests = new ArrayList<>();
        items.forEach(item -> requests.add(() -> question.apply(item)));
        ExecutorService pool = Executors.newFixedThreadPool(CONCURRENT_REQUESTS);
        try {
            List<R> answers = new ArrayList<>();
            for (Future<R> answer : pool.invokeAll(requests)) {
                answers.add(answer.get());
            }
            return answers;
        } finally {
            pool.shutdownNow();
        }
    }
}

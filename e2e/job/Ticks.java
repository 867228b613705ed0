import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.connector.source.lib.util.IteratorSourceReader;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.util.NumberSequenceIterator;

/**
 * Evenly spaced ticks, at a rate that a file can change while the job runs. The source is idle while it waits. Flink's
 * own paced source would not do, since it is missing before 1.17.
 */
final class Ticks extends NumberSequenceSource {
    private static final long serialVersionUID = 1;
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    private final Options options;

    Ticks(Options options) {
        super(1, options.records);
        this.options = options;
    }

    @Override
    @SuppressWarnings("try") // About the close() that Flink's reader declares.
    public SourceReader<Long, NumberSequenceSplit> createReader(SourceReaderContext context) {
        return new IteratorSourceReader<Long, NumberSequenceIterator, NumberSequenceSplit>(context) {
            private long due = System.nanoTime();
            private CompletableFuture<Void> pause = CompletableFuture.completedFuture(null);

            @Override
            public InputStatus pollNext(ReaderOutput<Long> output) {
                if (!pause.isDone()) {
                    return InputStatus.NOTHING_AVAILABLE;
                }
                var status = super.pollNext(output);
                if (status == InputStatus.MORE_AVAILABLE) {
                    long now = System.nanoTime();
                    // A stall is made up for, but only its last second.
                    due = Math.max(due, now - SECOND) + (long) (SECOND / rate());
                    pause = new CompletableFuture<Void>().completeOnTimeout(null, due - now, TimeUnit.NANOSECONDS);
                }
                return status;
            }

            @Override
            public CompletableFuture<Void> isAvailable() {
                return pause.isDone() ? super.isAvailable() : pause;
            }
        };
    }

    private double rate() {
        if (options.rateFile == null) {
            return options.rate;
        }
        try {
            return Double.parseDouble(Files.readString(Path.of(options.rateFile)));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}

package weir;

import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A job for the tests, which throws if its argument is not a number. */
public final class SampleJob {
    private SampleJob() {}

    public static void main(String[] args) throws Exception {
        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.fromSequence(1, 2).setMaxParallelism(Integer.parseInt(args[0])).name("numbers").uid("numbers").print();
        env.execute();
    }
}

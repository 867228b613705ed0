package weir;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.function.Consumer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.runtime.security.SecurityConfiguration;
import org.apache.flink.runtime.security.SecurityUtils;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ArrayNode;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;

/** Gathers the facts that a request asks for, and prints them. What they mean is for the operator to say. */
public final class Inspector {
    private static final int REPORT_VERSION = 1;
    private static final String MARK = "weir-report ";

    private Inspector() {}

    /** The one argument is the request's file. */
    public static void main(String[] args) throws IOException {
        PrintStream output = new PrintStream(System.out, true, "UTF-8");
        // What Flink and the job print can hold credentials.
        PrintStream nowhere = new PrintStream(new Discarded());
        System.setOut(nowhere);
        System.setErr(nowhere);

        JsonNode request = new ObjectMapper().readTree(new File(args[0]));
        Consumer<ObjectNode> print = report -> output.print("\n" + MARK + report + "\n");
        Problems problems = new Problems(System.getenv(), request.path("hide").asText());
        ObjectNode report = new ObjectMapper().createObjectNode().put("version", REPORT_VERSION);
        report.put("flink", EnvironmentInformation.getVersion());
        problems.attempt(report, () -> {
            Configuration configuration = GlobalConfiguration.loadConfiguration();
            FileSystem.initialize(configuration, PluginUtils.createPluginManagerFromRootFolder(configuration));
            SecurityUtils.install(new SecurityConfiguration(configuration));
            SecurityUtils.getInstalledContext().runSecured(() -> {
                gather(request, configuration, problems, report, print);
                return null;
            });
        });
        print.accept(report);
        // A file system or the job may have left threads running.
        Runtime.getRuntime().halt(0);
    }

    static void gather(JsonNode request, Configuration configuration, Problems problems, ObjectNode report,
            Consumer<ObjectNode> print) {
        ArrayNode directories = report.putArray("directories");
        for (JsonNode directory : request.path("directories")) {
            String path = directory.path("path").asText();
            problems.attempt(directories.addObject(), () -> Storage.probe(path, directory.path("write").asBoolean()));
        }

        Snapshots reader = new Snapshots(problems, request.path("verifyFiles").asBoolean());
        ArrayNode snapshots = report.putArray("snapshots");
        for (JsonNode path : request.path("snapshots")) {
            snapshots.add(reader.read(path.asText()));
        }
        ArrayNode searches = report.putArray("searches");
        for (JsonNode search : request.path("searches")) {
            ObjectNode listing = searches.addObject();
            problems.attempt(listing, () -> new Search(search, reader).writeTo(listing));
        }

        if (request.hasNonNull("program")) {
            Program program = new Program(request.get("program"), problems);
            boolean canRun = program.describe(report.putObject("program"));
            if (canRun && request.hasNonNull("graph")) {
                // The job's main may end the process.
                print.accept(report);
                ObjectNode graph = report.putObject("graph");
                problems.attempt(graph, () -> Graph.describe(program, request.get("graph"), configuration, graph));
            }
        }
    }

    static final class Discarded extends OutputStream {
        @Override
        public void write(int value) {}

        @Override
        public void write(byte[] bytes, int offset, int length) {}
    }
}

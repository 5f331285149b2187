package io.compactor.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Runs the peers' installers and scripts. */
final class Programs {
    private Programs() {}

    static byte[] output(Path directory, List<String> command) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().put("PI_OFFLINE", "1");
        builder.environment().put("PI_TELEMETRY", "0");
        Process process = builder.start();
        byte[] output = process.getInputStream().readAllBytes();
        if (process.waitFor() != 0) {
            throw new IOException(command.get(0) + " ended with status " + process.exitValue());
        }
        return output;
    }
}

# A Flink image with the test job. Its context is e2e/.
ARG FLINK_IMAGE=flink:1.20
ARG JDK_IMAGE=eclipse-temurin:11-jdk

FROM ${FLINK_IMAGE} AS flink

FROM ${JDK_IMAGE} AS job
COPY job /job
# Flink's jars name annotations and other jars that it does not ship.
RUN --mount=from=flink,source=/opt/flink/lib,target=/flink \
    javac -Xlint:all,-classfile,-path -Werror -proc:none -cp '/flink/*' -d /classes /job/*.java \
    && jar -cfe /counter.jar Counter -C /classes .
# The same, as if compiled for a Java that does not exist yet.
RUN printf '\143' | dd of=/classes/Counter.class bs=1 seek=7 conv=notrunc status=none \
    && jar -cfe /future.jar Counter -C /classes .

FROM flink AS classes
COPY --from=job /counter.jar /opt/flink/examples/
COPY flink/archive-classes /
RUN /archive-classes

FROM flink
COPY --from=job /counter.jar /future.jar /opt/flink/examples/
COPY --from=classes --chmod=644 /tmp/classes.jsa /opt/flink/

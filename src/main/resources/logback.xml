<configuration>
  <!-- Results go to standard output, so logs go to standard error. -->
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>

  <logger name="io.compactor" level="INFO"/>
  <logger name="org.testcontainers" level="OFF"/>
  <!-- The right to delete commands is optional, and ProcessedCommands reports a refusal. -->
  <logger name="org.apache.kafka.clients.admin.internals.DeleteRecordsHandler" level="OFF"/>
  <root level="ERROR">
    <appender-ref ref="stderr"/>
  </root>
</configuration>

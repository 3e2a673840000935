package io.github.kafsim;

import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a cluster saw of a failed test. Every runner and IDE prints a suppressed exception with the failure. */
final class Report extends Exception {
  private static final long serialVersionUID = 1;
  private static final int GROUPS = 10;
  private static final int EVENTS = 20;
  private static final DateTimeFormatter CLOCK = DateTimeFormatter.ofPattern("HH:mm:ss.SSS").withZone(ZoneId.systemDefault());

  private Report(String text) {
    super(text, null, false, false);
  }

  static Report of(Kafsim kafsim) {
    boolean interrupted = Thread.interrupted(); // as after a timeout
    try {
      String findings = findings(kafsim.audit());
      List<Event> events = kafsim.events().stream().filter(event -> !event.level().equals("debug")).toList();
      Status status = kafsim.status();
      String groups = kafsim.groups().stream().limit(GROUPS).map(Report::describe).collect(Collectors.joining("\n"));
      return new Report("Kafka " + status.kafkaVersion() + ", seed " + status.seed() + ", " + status.requests() + " requests\n"
          + (findings.isEmpty() ? "the audit has no findings" : "the audit found:\n" + findings)
          + (groups.isEmpty() ? "" : "\nthe groups:\n" + groups) + "\nthe last events:\n"
          + events.stream().skip(Math.max(0, events.size() - EVENTS))
              .map(event -> "  " + CLOCK.format(event.time()) + " " + event.kind() + ": " + plain(event.message()))
              .collect(Collectors.joining("\n")));
    } catch (KafsimException e) {
      return new Report(e.getMessage());
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  static String findings(Audit audit) {
    return Stream.concat(audit.findings().stream(), audit.notices().stream())
        .map(finding -> "  " + finding.severity() + " " + finding.rule() + ": " + plain(finding.message()) + "\n    " + finding.fix())
        .collect(Collectors.joining("\n"));
  }

  private static String describe(Group group) {
    String waiting = group.waitingFor().isEmpty() ? "" : ", waiting for " + String.join("; ", group.waitingFor());
    return "  " + plain(group.id() + ": " + group.state() + ", members " + group.members().size() + ", lag " + group.lag() + waiting);
  }

  /** Keeps a client's names from controlling the terminal. */
  private static String plain(String text) {
    return text.replaceAll("\\p{Cc}", "?");
  }
}

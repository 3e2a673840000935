package kafsim.clients;

import java.io.IOException;
import kafsim.common.Job;

/** Serves jobs with whichever kafka-clients is on the class path. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws IOException {
    Job.serve(job -> switch (job.spec.kind()) {
      case "producer" -> ProducerJob.run(job);
      case "consumer" -> new ConsumerJob(job).run();
      case "admin" -> AdminJob.run(job);
      default -> throw new IllegalArgumentException("cannot run a " + job.spec.kind() + " job");
    });
  }
}

import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import weka.classifiers.trees.M5P;
import weka.core.Instance;
import weka.core.Instances;

/**
 * Reads jobs from standard input, a line each: a training file and a test file, with a tab between them.
 * Prints a line for each: the fit's seconds on its own thread, the number of leaves, and the predictions.
 */
public class RunM5P {
    static Instances read(String path) throws Exception {
        try (FileReader file = new FileReader(path)) {
            Instances rows = new Instances(file);
            rows.setClassIndex(rows.numAttributes() - 1);
            return rows;
        }
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader jobs = new BufferedReader(new InputStreamReader(System.in));
        for (String job = jobs.readLine(); job != null; job = jobs.readLine()) {
            String[] paths = job.split("\t");
            Instances training = read(paths[0]);
            M5P learner = new M5P();
            long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
            learner.buildClassifier(training);
            double seconds = (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start) / 1e9;
            StringBuilder line = new StringBuilder(seconds + " " + learner.measureNumRules());
            for (Instance row : read(paths[1])) {
                line.append(" ").append(learner.classifyInstance(row));
            }
            System.out.println(line);
        }
    }
}

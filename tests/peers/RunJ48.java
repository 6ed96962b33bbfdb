import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import weka.classifiers.trees.J48;
import weka.core.Instance;
import weka.core.Instances;

/**
 * Reads jobs from standard input, a line each: a training file, a test file and J48's options, between tabs.
 * Prints the tree, the probabilities of the test rows, and a line that ends the job.
 */
public class RunJ48 {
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
            String[] fields = job.split("\t");
            J48 learner = new J48();
            learner.setOptions(Arrays.copyOfRange(fields, 2, fields.length));
            learner.buildClassifier(read(fields[0]));
            System.out.println(learner);
            for (Instance row : read(fields[1])) {
                System.out.println("probabilities " + Arrays.toString(learner.distributionForInstance(row)));
            }
            System.out.println("end");
        }
    }
}

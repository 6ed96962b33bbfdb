import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;

/** Prints the fastest of several fits of J48 to a table in memory, in seconds. */
public class TimeJ48 {
  public static void main(String[] arguments) throws Exception {
    Instances table = DataSource.read(arguments[0]);
    table.setClassIndex(table.numAttributes() - 1);
    double best = Double.MAX_VALUE;
    for (double spent = 0; spent < 2; ) {
      long start = System.nanoTime();
      new J48().buildClassifier(table);
      double seconds = (System.nanoTime() - start) / 1e9;
      best = Math.min(best, seconds);
      spent += seconds;
    }
    System.out.println(best);
  }
}

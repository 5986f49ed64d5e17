import java.util.Collections;
import java.util.Deque;
import java.util.Properties;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.StringDeserializer;

/** The command "consumer". */
final class Consumers {
    private Consumers() {}

    static void stand(Deque<String> words) {
        Properties settings = Driver.settings(words);
        KafkaConsumer<String, String> consumer =
                new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        String topic = words.pop();
        String partition = Driver.optional(words.pop());
        if (partition == null) {
            consumer.subscribe(Collections.singleton(topic));
        } else {
            Set<TopicPartition> only =
                    Collections.singleton(new TopicPartition(topic, Integer.parseInt(partition)));
            consumer.assign(only);
            // As the console consumer does. Otherwise 0.10 would ask a coordinator where to begin.
            if ("earliest".equals(settings.get("auto.offset.reset"))) {
                consumer.seekToBeginning(only);
            } else {
                consumer.seekToEnd(only);
            }
        }
        Thread poller = Driver.background(() -> pollUntilWoken(consumer));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            consumer.wakeup();
            try {
                poller.join();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }));
    }

    @SuppressWarnings("deprecation") // poll(long) is the only poll that both versions have.
    private static void pollUntilWoken(KafkaConsumer<String, String> consumer) {
        try {
            while (true) {
                for (ConsumerRecord<String, String> record : consumer.poll(200)) {
                    String partition = record.topic() + "-" + record.partition();
                    Driver.say("event", "received", String.valueOf(record.value()), partition);
                }
            }
        } catch (WakeupException e) {
            consumer.close();
        }
    }
}

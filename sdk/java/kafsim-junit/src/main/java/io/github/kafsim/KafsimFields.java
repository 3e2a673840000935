package io.github.kafsim;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;

/** The fields that were given a cluster, so that they can be emptied when it stops. */
final class KafsimFields {
  private record Slot(Field field, Object instance, Kafsim before) {}

  private final List<Slot> filled = new ArrayList<>();

  /** Lists an instance's fields of the type Kafsim, or else the static ones. */
  static List<Field> of(Class<?> type, boolean statics) {
    return ReflectionSupport.findFields(type, field -> field.getType() == Kafsim.class
        && !Modifier.isFinal(field.getModifiers()) && Modifier.isStatic(field.getModifiers()) == statics, HierarchyTraversalMode.TOP_DOWN);
  }

  /** Fills the fields that hold null, or the cluster that this one stands in for. The instance is null for static ones. */
  void fill(Class<?> type, Object instance, Kafsim kafsim, Kafsim replaced) throws IllegalAccessException {
    for (Field field : of(type, instance == null)) {
      field.setAccessible(true);
      Kafsim before = (Kafsim) field.get(instance);
      if (before != kafsim && (before == null || before == replaced)) {
        field.set(instance, kafsim);
        filled.add(new Slot(field, instance, before));
      }
    }
  }

  void restore() throws IllegalAccessException {
    for (Slot slot : filled) {
      slot.field.set(slot.instance, slot.before);
    }
  }
}

const SIZE = 256;

/** Results that were worked out lately. Every node of a cluster tends to run the same text. */
export class LruCache<Value> {
  private readonly values = new Map<string, Value>();

  get(key: string, create: () => Value): Value {
    const value = this.values.has(key) ? (this.values.get(key) as Value) : create();
    this.values.delete(key);
    this.values.set(key, value);
    if (this.values.size > SIZE) this.values.delete(this.values.keys().next().value!);
    return value;
  }
}

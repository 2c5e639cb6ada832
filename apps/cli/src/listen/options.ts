export interface ListenOptions {
  forward?: string;
  port?: number;
  secret?: string;
  tenant?: string;
  events: string[];
}

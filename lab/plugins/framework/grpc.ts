import * as grpc from "@grpc/grpc-js";

const messageLimits = { "grpc.max_receive_message_length": -1, "grpc.max_send_message_length": -1 };

export function unary<Request, Response>(
  handle: (request: Request) => Response | Promise<Response>,
): grpc.handleUnaryCall<Request, Response> {
  return async (call, reply) => {
    try {
      reply(null, await handle(call.request));
    } catch (error) {
      const { message, metadata } = error as Error & { metadata?: grpc.Metadata };
      reply({ code: grpc.status.UNKNOWN, details: message, metadata });
    }
  };
}

/** Methods left out answer UNIMPLEMENTED. The engine learns the port from the first line of output. */
export function serve(service: grpc.ServiceDefinition, methods: grpc.UntypedServiceImplementation): void {
  const server = new grpc.Server(messageLimits);
  server.addService(service, methods);
  server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    console.log(String(port));
  });
}

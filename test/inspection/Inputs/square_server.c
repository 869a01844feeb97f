// An ONC RPC server on loopback, with no port mapper. It prints its port, and ends by itself.
#include <arpa/inet.h>
#include <rpc/rpc.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

int* square_1_svc(int* number, struct svc_req* request) {
  static int result;
  result = *number * *number;
  return &result;
}

static void dispatch(struct svc_req* request, SVCXPRT* transport) {
  int number = 0;
  if (!svc_getargs(transport, (xdrproc_t)xdr_int, (caddr_t)&number)) return svcerr_decode(transport);
  svc_sendreply(transport, (xdrproc_t)xdr_int, (caddr_t)square_1_svc(&number, request));
}

int main(void) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);  // for a GDB that is not its parent
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (struct sockaddr*)&address, size) || listen(listener, 8) ||
      getsockname(listener, (struct sockaddr*)&address, &size) ||
      !svc_register(svctcp_create(listener, 0, 0), 0x20000001, 1, dispatch, 0))
    return 1;
  printf("%d\n", ntohs(address.sin_port));
  fflush(stdout);
  alarm(300);
  svc_run();
}

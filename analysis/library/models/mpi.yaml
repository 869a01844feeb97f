version: 1
library: MPI
headers: mpi.h mpi_proto.h
functions:
  MPI_Comm_rank MPI_Comm_size: reads 1

sluice_add_layer(codegen . USES repair tuning)

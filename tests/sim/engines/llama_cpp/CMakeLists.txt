spillcast_test(llama_cpp USES spillcast_sim)

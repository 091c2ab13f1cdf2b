%% Moves every wall-clock timestamp of a trace by some seconds.
-module(skew).
-export([main/1]).

main([File, Seconds]) ->
    {ok, Bytes} = file:read_file(File),
    ok = file:write_file(File, skew(Bytes, list_to_integer(Seconds))),
    halt().

skew(<<_, Size:32, Record:Size/binary, Rest/binary>>, Seconds) ->
    Old = binary_to_term(Record),
    New = case element(tuple_size(Old), Old) of
              {Mega, Second, Micro} when element(1, Old) =:= trace_ts ->
                  Moved = Mega * 1000000 + Second + Seconds,
                  term_to_binary(setelement(tuple_size(Old), Old, {Moved div 1000000, Moved rem 1000000, Micro}));
              _ -> Record
          end,
    [<<0, (byte_size(New)):32>>, New | skew(Rest, Seconds)];
skew(<<>>, _) ->
    [].
